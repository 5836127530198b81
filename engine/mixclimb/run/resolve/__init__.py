"""Lists and checks what lies outside the store."""
