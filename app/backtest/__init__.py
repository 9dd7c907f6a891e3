"""What Precedent would have said about a repository's past, knowing nothing of what came next."""
