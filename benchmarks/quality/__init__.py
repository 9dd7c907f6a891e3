"""How well memory finds precedents in the history of public projects."""
