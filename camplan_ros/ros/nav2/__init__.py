"""Nav2's actions, services and filters, on the user's own nav2_msgs, whose fields differ by release."""
