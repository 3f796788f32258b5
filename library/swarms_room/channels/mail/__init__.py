"""What every mail medium shares: who wrote a mail, what is new in it, and whether it may wake an agent."""
