//! Indented C# text.

/// Whether a struct must be passed by reference. Mono, and so Unity, refuses to compile a call that
/// passes about 10,000 bytes by value.
pub(super) fn is_large(size: u32) -> bool {
    size > 8192
}

/// Mono cannot load a struct of a mebibyte, and then fails to list any type of its assembly.
const UNITY_BYTES_MAX: u32 = 1_000_000;

#[derive(Default)]
pub(super) struct Code {
    text: String,
    depth: usize,
}

impl Code {
    pub fn lines(&mut self, text: &str) {
        for line in text.lines() {
            if !line.is_empty() {
                self.text.extend(std::iter::repeat_n("    ", self.depth));
            }
            self.text.push_str(line);
            self.text.push('\n');
        }
    }

    /// A blank line, unless a block has just opened.
    pub fn gap(&mut self) {
        if !self.text.ends_with("{\n") {
            self.text.push('\n');
        }
    }

    pub fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.lines(head);
        self.lines("{");
        self.depth += 1;
        body(self);
        self.depth -= 1;
        self.lines("}");
    }

    /// A struct of exactly `size` bytes, which is compared by those bytes.
    pub fn structure(
        &mut self,
        name: &str,
        size: u32,
        interfaces: &[&str],
        body: impl FnOnce(&mut Self),
    ) {
        let is_too_large = size > UNITY_BYTES_MAX;
        if is_too_large {
            // The name stays, for an `Asset<T>`.
            self.lines(&format!(
                "#if UNITY_5_3_OR_NEWER\n\
                 public readonly struct {name} {{ }} // Its {size} bytes are too many for Unity.\n\
                 #else"
            ));
        }
        self.lines(&format!(
            "[Interop::StructLayout(Interop::LayoutKind.Explicit, Size = {size})]"
        ));
        let interfaces = interfaces
            .iter()
            .map(|name| format!("Mecs::I{name}<Schema>, "));
        let interfaces = String::from_iter(interfaces);
        let head = format!("public struct {name} : {interfaces}System::IEquatable<{name}>");
        self.block(&head, |code| {
            body(code);
            code.gap();
            let is_equal = "=> Mecs::Inline.Equal(in this, in other);";
            code.lines(&match is_large(size) {
                false => format!("public readonly bool Equals({name} other) {is_equal}"),
                true => format!(
                    "public readonly bool Equals(in {name} other) {is_equal}\n\
                     readonly bool System::IEquatable<{name}>.Equals({name} other) {is_equal}"
                ),
            });
            code.lines(&format!(
                "public override readonly bool Equals(object? other) => other is {name} value && Equals(value);\n\
                 public override readonly int GetHashCode() => Mecs::Inline.Hash(in this);\n\
                 public static bool operator ==(in {name} a, in {name} b) => Mecs::Inline.Equal(in a, in b);\n\
                 public static bool operator !=(in {name} a, in {name} b) => !Mecs::Inline.Equal(in a, in b);"
            ));
        });
        if is_too_large {
            self.lines("#endif");
        }
    }

    /// `Default`: zeros in a local `value`, after these statements.
    pub fn default_property(&mut self, name: &str, steps: &[String]) {
        self.gap();
        let head = format!("public static {name} Default");
        if steps.is_empty() {
            return self.lines(&format!("{head} => default;"));
        }
        self.block(&head, |code| {
            code.block("get", |code| {
                code.lines(&format!("{name} value = default;"));
                steps.iter().for_each(|step| code.lines(step));
                code.lines("return value;");
            });
        });
    }

    pub fn finish(self) -> String {
        self.text
    }
}
