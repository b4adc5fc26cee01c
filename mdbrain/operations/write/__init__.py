"""Operations that take a `Transaction`, and make one commit."""
