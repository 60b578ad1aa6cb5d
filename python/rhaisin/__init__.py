"""What Python's tools need to know of Rhai. The kernel itself is the program `rhaisin`."""
