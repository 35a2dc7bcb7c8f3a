"""The search and research protocols, and what they share."""
