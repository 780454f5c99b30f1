"""Tables in and out, block by block, with a folder for each format."""
