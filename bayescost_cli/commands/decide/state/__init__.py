"""`--state`: what runs remember of each other, so that a hard bound holds over all of them."""
