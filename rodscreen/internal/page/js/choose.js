// Selects this select element's options by index, with the events that a user's choice fires.
function (indices) {
  if (CSS.supports("selector(:open)") && this.matches(":open")) this.blur(); // closes the list
  this.focus({ preventScroll: true });
  const options = [...this.options];
  if (options.every((option, i) => option.selected === indices.includes(i))) return "";
  if (this.multiple) options.forEach((option, i) => (option.selected = indices.includes(i)));
  else this.selectedIndex = indices[0];
  this.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  this.dispatchEvent(new Event("change", { bubbles: true }));
  return "";
}
