"""What every other package uses: errors, flags, arrays, digits, and what makes two texts the same."""
