"""Tables in and out, block by block, with one file per format."""
