//! Runs programs on the computer in `bench/hack/computer`, as it is and with faults put into it.

#![cfg(feature = "cli")]

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const GAME: &str = "class Main {
    function void main() {
        var int key, x;
        while (~(key = 81)) {
            let key = Keyboard.keyPressed();
            if (key = 132) { let x = x + 5; }
            do Screen.drawRectangle(x, 40, x + 2, 42);
            do Sys.wait(30);
        }
        do Output.printInt(x * 7);
        return;
    }
}";

/// It uses the RAM, the screen, the ALU's flags and a jump.
const STORE: &str =
    "@3\nD=A\n@100\nM=D\nD=D+M\n@SCREEN\nM=D\n@END\nD;JGT\n@101\nM=1\n(END)\n@END\n0;JMP\n";

struct Folder(TempDir);

impl Folder {
    /// Has the computer in `chips`, with the built-in RAM.
    fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for chip in ["Computer", "CPU", "Memory", "PC"] {
            folder.copy(chip);
        }
        folder.write("Store.asm", STORE);
        folder
    }

    fn copy(&self, chip: &str) {
        let source = Path::new(ROOT).join(format!("bench/hack/computer/{chip}.hdl"));
        let text = fs::read_to_string(source).unwrap();
        self.write(&format!("chips/{chip}.hdl"), &text);
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn edit(&self, chip: &str, old: &str, new: &str) {
        let name = format!("chips/{chip}.hdl");
        let text = String::from_utf8(self.read(&name)).unwrap();
        assert!(text.contains(old), "{chip} has no '{old}'");
        self.write(&name, &text.replace(old, new));
    }

    /// The exit status, and all that was printed.
    fn quad(&self, arguments: &str) -> (i32, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_quad"))
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (
            output.status.code().unwrap(),
            text.replace(std::path::MAIN_SEPARATOR, "/"),
        )
    }

    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, pieces: &[&str]) {
        let (actual_status, text) = self.quad(arguments);
        assert_eq!(actual_status, status, "{text}");
        for piece in pieces {
            assert!(text.contains(piece), "no '{piece}' in:\n{text}");
        }
    }
}

const COMPARE: &str = "run Store.asm --headless --chips chips --compare";

#[test]
fn a_game_plays_as_on_the_cpu_emulator() {
    let folder = Folder::new();
    folder.write("Game/Main.jack", GAME);
    folder.write("play.keys", "hold right 100\npress right\npress Q\n");
    folder.expect("build Game -O -o Game.asm", 0, &[]);
    let options = "--headless --keys play.keys --profile --screenshot screen.pbm";
    let expected = folder.quad(&format!("run Game.asm {options}"));
    let screen = folder.read("screen.pbm");
    assert!(expected.1.starts_with("280\n"), "{}", expected.1);

    let on_chips = format!("run Game -O --chips chips --compare {options}");
    assert_eq!(folder.quad(&on_chips), expected);
    assert!(folder.read("screen.pbm") == screen);

    folder.edit("CPU", "ARegister(", "Register(");
    folder.edit("CPU", "DRegister(", "Register(");
    assert_eq!(folder.quad(&on_chips), expected);
    let alone = on_chips.replace(" --compare", "");
    assert_eq!(folder.quad(&alone), expected);

    folder.edit("CPU", "inc=true", "inc=false");
    folder.expect(&alone, 0, &["'--compare' finds where"]);
}

#[test]
fn a_loop_that_changes_only_flip_flops_is_not_taken_for_the_end() {
    let folder = Folder::new();
    folder.edit("CPU", "DRegister(", "Register(");
    folder.write(
        "Spin.asm",
        "@9000\nD=A\n(L)\n@L\nD=D-1;JGT\n@SCREEN\nM=-1\n",
    );
    folder.expect(
        "run Spin.asm --headless --chips chips --profile",
        0,
        &["18004"],
    );
}

#[test]
fn the_first_difference_is_named() {
    for (chip, old, new, message) in [
        (
            "CPU",
            "sel=instruction[12]",
            "sel=false",
            "cycle 5: after 'D=D+M', the pin 'out' of DRegister is 103, but should be 6",
        ),
        (
            "CPU",
            "b=instruction[3], out=writeM",
            "b=instruction[4], out=writeM",
            "cycle 2: during 'D=A', the CPU's pin 'writeM' is 1, but should be 0",
        ),
        (
            "CPU",
            "out=result, out=outM",
            "out=result, out[1..15]=outM[0..14], out[0]=outM[15]",
            "cycle 4: during 'M=D', the CPU's pin 'outM' is -32767, but should be 3",
        ),
        (
            "CPU",
            "load=jump",
            "load=false",
            "cycle 9: after 'D;JGT', the CPU's pin 'pc' is 9, but should be 11",
        ),
        (
            "CPU",
            "load=toA",
            "load=false",
            "cycle 1: after '@3', the CPU's pin 'addressM' is 0, but should be 3",
        ),
        (
            "Memory",
            "load=toRam",
            "load=false",
            "cycle 5: during 'D=D+M', the CPU's pin 'inM' is 0, but should be 3",
        ),
        (
            "Memory",
            "load=toScreen",
            "load=load",
            "cycle 4: during 'M=D', the Screen's pin 'load' is 1, but should be 0",
        ),
        (
            "Computer",
            "ROM32K(address=pc",
            "ROM32K(address=true",
            "before the first cycle, the ROM's pin 'address' is 32767, but should be 0",
        ),
        (
            "Computer",
            "instruction=instruction",
            "instruction=read",
            "cycle 1: during '@3', the CPU's pin 'instruction' is 0, but should be 3",
        ),
    ] {
        let folder = Folder::new();
        folder.expect(COMPARE, 0, &[]);
        folder.edit(chip, old, new);
        folder.expect(COMPARE, 70, &[message]);
    }
}

#[test]
fn a_difference_comes_with_its_instruction_and_advice() {
    let folder = Folder::new();
    folder.edit("CPU", "load=jump", "load=false");
    let expected = "\
chips/CPU.hdl:4:41: error: cycle 9: after 'D;JGT', the CPU's pin 'pc' is 9, but should be 11
  4 |     OUT outM[16], writeM, addressM[15], pc[15];
    |                                         ^^
note: in binary it is 0000000000001001, and should be 0000000000001011
Store.asm:9:1: note: the instruction is 1110001100000001, at ROM[8] in (start)
  9 | D;JGT
    | ^^^^^
note: before it, A is 11 and D is 6
help: look at the jump's logic, the ALU's 'zr' and 'ng', and PC
";
    assert_eq!(folder.quad(COMPARE), (70, expected.into()));
    folder.edit("CPU", "DRegister(", "Register(");
    folder.expect(COMPARE, 70, &["D may have gone wrong earlier"]);
}

#[test]
fn an_address_that_the_hack_computer_lacks_cannot_be_compared() {
    let folder = Folder::new();
    folder.write("Store.asm", "@30000\nD=M\n");
    folder.expect(COMPARE, 70, &["there is no RAM at address 30000"]);
    folder.expect(
        "run Store.asm --headless --chips chips --trace",
        0,
        &["D=M          addressM=30000"],
    );
}

#[test]
fn a_computer_needs_its_parts() {
    let folder = Folder::new();
    folder.expect(
        "run Store.asm --chips .",
        1,
        &["there is no Computer.hdl in '.'"],
    );
    folder.expect(
        "run Store.asm --chips nowhere",
        1,
        &["cannot read 'nowhere'"],
    );
    folder.write(
        "chips/Screen.hdl",
        "CHIP Screen { IN in[16], load, address[13]; OUT out[16]; PARTS: Not16(in=false, out=out); }",
    );
    folder.expect(COMPARE, 1, &["no built-in 'Screen'", "'Screen.hdl' hides"]);
    folder.write("chips/Computer.hdl", "CHIP Computer { IN reset; PARTS: }");
    folder.expect(COMPARE, 1, &["this computer has no CPU"]);
}

#[test]
fn a_ram_of_flip_flops_works_and_is_said_to_be_slow() {
    let folder = Folder::new();
    for chip in ["RAM8", "RAM64", "RAM512"] {
        folder.copy(chip);
    }
    folder.write(
        "chips/RAM16K.hdl",
        "CHIP RAM16K { IN in[16], load, address[14]; OUT out[16]; PARTS:
         RAM512(in=in, load=load, address=address[0..8], out=out);
         RAM512(in=in, load=load, address=address[5..13], out=unused); }",
    );
    folder.edit(
        "RAM16K",
        "out=out);",
        "out=low); Or16(a=low, b=unused, out=out);",
    );
    folder.expect(
        COMPARE,
        0,
        &["this computer will be slow", "move 'RAM16K.hdl'"],
    );
}

#[test]
fn large_chips_get_short_answers() {
    let folder = Folder::new();
    let link = |wire| format!("Not(in=w{wire}, out=w{});", (wire + 1) % 300);
    let ring: String = (0..300).map(link).collect();
    folder.write("Ring.hdl", &format!("CHIP Ring {{ PARTS: {ring} }}"));
    folder.expect("check Ring.hdl", 1, &["-> ... (300 parts in all)"]);

    let pins: Vec<_> = (0..2_000).map(|pin| format!("in{pin}[16]")).collect();
    let pins = pins.join(", ");
    folder.write("Wide.hdl", &format!("CHIP Wide {{ IN {pins}; PARTS: }}"));
    let parts = "Wide(in0=true);".repeat(700);
    folder.write("Many.hdl", &format!("CHIP Many {{ PARTS: {parts} }}"));
    folder.expect("check Many.hdl", 1, &["22400000 bits in its parts' pins"]);
}

#[test]
fn chips_as_people_save_them_give_the_same_results() {
    let folder = Folder::new();
    let results = || [folder.quad("show chip chips/CPU.hdl"), folder.quad(COMPARE)];
    let expected = results();
    assert_eq!(expected[0].0, 0);
    for (old, new) in [
        ("\n", "\r\n"),
        ("[", " [ "),
        ("..", " .. "),
        ("PARTS:\r\n", "PARTS\t:"),
        ("// The Hack", "\u{feff}// The Hack"),
        ("\r\n", "\r"),
    ] {
        folder.edit("CPU", old, new);
        assert_eq!(results(), expected, "with {new:?}");
    }
}
