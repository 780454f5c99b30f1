"""The mathematics: arrays in, arrays out. Input rows run along the last axis."""
