"""Operations that take a `View`, and change nothing."""
