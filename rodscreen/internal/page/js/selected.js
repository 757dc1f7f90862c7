// Returns the text that is selected in this field.
// biome-ignore lint/correctness/noUnusedVariables: DevTools calls it on the field
function selectedText() {
  if (this.isContentEditable) return String(this.ownerDocument.getSelection());
  return this.value?.slice(this.selectionStart ?? 0, this.selectionEnd ?? 0) ?? "";
}
