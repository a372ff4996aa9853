"""One module for each output format. `registry` lists them."""
