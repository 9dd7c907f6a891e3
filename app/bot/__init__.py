"""What Precedent does about each GitLab event: review, learn, converse and catch up."""
