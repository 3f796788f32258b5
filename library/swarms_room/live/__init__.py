"""State that expires: who is here, replies in progress, stop requests and leases."""
