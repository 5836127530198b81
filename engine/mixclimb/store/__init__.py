"""Folders and buckets, and the records that mixclimb keeps in them."""
