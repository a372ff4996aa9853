"""One host: its peers, services, names, traffic and incidents."""
