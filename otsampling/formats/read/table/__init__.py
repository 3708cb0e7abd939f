"""Tables of numbers as people save them: their layout, their columns and their numerals."""
