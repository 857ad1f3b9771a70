//! Runs the commands in `docs/tour.md`, and compares what they print. With `QUAD_BLESS=1`, rewrites the page.
#![cfg(host)]

use std::fs;
use std::path::Path;
use std::process::Command;

fn output_of(command: &str) -> String {
    let folder = Path::new(env!("CARGO_BIN_EXE_quad")).with_file_name("");
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{command} 2>&1")])
        .env("PATH", path)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples"));
    String::from_utf8(shell.output().unwrap().stdout)
        .unwrap()
        .trim_end()
        .to_owned()
}

#[test]
fn the_tour_is_true() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tour.md");
    let (page, mut fresh, mut is_in_console) =
        (fs::read_to_string(path).unwrap(), String::new(), false);
    for line in page.lines() {
        if let Some(command) = line.strip_prefix("$ ").filter(|_| is_in_console) {
            fresh += &format!("{line}\n{}\n", output_of(command));
        } else if !is_in_console || line == "```" {
            (is_in_console, fresh) = (line == "```console", fresh + line + "\n");
        }
    }
    if std::env::var_os("QUAD_BLESS").is_some() {
        fs::write(path, fresh).unwrap();
    } else {
        assert_eq!(page, fresh);
    }
}
