// flags: -Wno-all
int is_admin; /* ‮ reversed */
int café, thé;

// Expected:
// warn_direction.c:3:5: warning: this name is not in Unicode's form NFC, so it differs from one that looks the same [-Wnormalized]
//   3 | int café, thé;
//     |     ^^
// warn_direction.c:2:18: warning: this changes the direction of the text, and nothing on its line changes it back [-Wbidi-chars]
//   2 | int is_admin; /* � reversed */
//     |                  ^
