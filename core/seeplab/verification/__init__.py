"""Problems with known answers, each an ordinary project. One registry feeds the tests, the command and the screen."""
