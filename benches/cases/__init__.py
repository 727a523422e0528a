"""One benchmark a file. The first line of its docstring is what `benches/run --help` lists."""
