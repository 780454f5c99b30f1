"""Sources and sinks, with a folder for each format."""
