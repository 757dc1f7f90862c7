// Focuses this element, and may select its content. Returns a problem, or "".
function (selectAll) {
  if (this === this.ownerDocument.body && !this.isContentEditable) {
    this.ownerDocument.activeElement?.blur();
    return "";
  }
  this.focus();
  if (!this.isConnected || !this.contains(this.getRootNode().activeElement)) return "does not take the focus";
  if (selectAll && typeof this.select === "function") this.select();
  else if (selectAll) this.ownerDocument.getSelection().selectAllChildren(this);
  return "";
}
