"""What-if previews, design checks and the search for the least grouting."""
