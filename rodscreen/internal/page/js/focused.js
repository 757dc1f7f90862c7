// Returns the focused element of a document or a shadow root, through open shadow roots.
function () {
  let element = this.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}
