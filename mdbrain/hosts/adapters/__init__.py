"""One translator for each host whose hooks have a shape of their own."""
