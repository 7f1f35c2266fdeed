"""What `camplan init` finds out about a robot, and the file that it writes."""
