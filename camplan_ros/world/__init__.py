"""What is known of the surroundings."""
