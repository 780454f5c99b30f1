"""What a command is told, and how it tells of its progress."""
