"""What helps to set a vehicle up and to see what it did. The node needs none of it."""
