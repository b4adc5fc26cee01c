"""An adapter for each host that has hooks, in the module that has the host's name."""
