// Returns this select element's font size if its list is open, and else 0.
function () {
  if (!CSS.supports("selector(:open)") || !this.matches(":open")) return 0;
  return parseFloat(getComputedStyle(this).fontSize);
}
