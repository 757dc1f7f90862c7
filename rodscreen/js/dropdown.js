// Returns the height of a row in a select element's list if that is open, and else 0.
function () {
  if (!CSS.supports("selector(:open)") || !this.matches(":open")) return 0;
  return Math.max(24, Math.round(parseFloat(getComputedStyle(this).fontSize) * 1.2) + 1);
}
