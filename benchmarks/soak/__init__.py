"""A long run of real apps, hosts, servers and scripts on shared rooms, under random kills."""
