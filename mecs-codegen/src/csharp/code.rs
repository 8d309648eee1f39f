//! Indented C# text.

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
        self.lines(&format!(
            "[Interop::StructLayout(Interop::LayoutKind.Explicit, Size = {size})]"
        ));
        let interfaces = interfaces
            .iter()
            .map(|name| format!("Mecs::{name}<Schema>, "));
        let interfaces = String::from_iter(interfaces);
        let head = format!("public struct {name} : {interfaces}System::IEquatable<{name}>");
        self.block(&head, |code| {
            body(code);
            code.gap();
            code.lines(&format!(
                "public readonly bool Equals({name} other) => Mecs::Inline.Equal(in this, in other);\n\
                 public override readonly bool Equals(object? other) => other is {name} value && Equals(value);\n\
                 public override readonly int GetHashCode() => Mecs::Inline.Hash(in this);\n\
                 public static bool operator ==(in {name} a, in {name} b) => Mecs::Inline.Equal(in a, in b);\n\
                 public static bool operator !=(in {name} a, in {name} b) => !Mecs::Inline.Equal(in a, in b);"
            ));
        });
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
