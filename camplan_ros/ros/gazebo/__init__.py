"""Flying in Gazebo: the worlds and vehicles, a bridge over gz-transport, and paced flights."""
