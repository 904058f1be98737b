"""What the user has set up: the lake, the organizations and their sources."""
