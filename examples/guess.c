#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
    srand(time(NULL));
    int secret = 1 + rand() % 100;
    int guess;
    printf("Guess my number, from 1 to 100: ");
    for (int tries = 1; scanf("%d", &guess) == 1; tries++) {
        if (guess == secret) {
            printf("Right, at try %d.\n", tries);
            return 0;
        }
        printf("Too %s. Try again: ", guess < secret ? "low" : "high");
    }
    printf("It was %d.\n", secret);
}
