// Fills the screen with thin stripes, and with wide ones while a key is down.
(FRAME)
    @21845      // every other bit
    D=A
    @pattern
    M=D
    @KBD
    D=M
    @START
    D;JEQ
    @255
    D=A
    @pattern
    M=D
(START)
    @SCREEN
    D=A
    @word
    M=D
(FILL)
    @pattern
    D=M
    @word
    A=M
    M=D
    @word
    MD=M+1
    @KBD        // the first address after the screen
    D=D-A
    @FILL
    D;JLT
    @FRAME
    0;JMP
