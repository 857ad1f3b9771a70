// flags: -Wall
int is_admin; /* ‮ reversed */

// Expected:
// warn_direction.c:2:18: warning: this changes the direction of the text, and nothing on its line changes it back [-Wbidi-chars]
//   2 | int is_admin; /* � reversed */
//     |                  ^
