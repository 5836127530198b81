"""The page that tells what a round found."""
