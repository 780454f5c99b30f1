"""What each command does, without a word of Typer or terminals. Each folder has its command's name."""
