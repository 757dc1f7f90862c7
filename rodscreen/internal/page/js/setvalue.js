// Sets a date, time, colour or range input. Returns "", or the form that the value must have.
function (value) {
  const trial = this.cloneNode();
  trial.value = value;
  const taken = {
    range: () => value !== "" && Number(trial.value) === Number(value),
    color: () => trial.value === value.toLowerCase(),
  }[this.type] ?? (() => trial.value !== "" || value === "");
  if (!taken()) {
    return {
      date: "YYYY-MM-DD", time: "HH:MM", "datetime-local": "YYYY-MM-DDTHH:MM", month: "YYYY-MM", week: "YYYY-Www", color: "#rrggbb",
      range: `a number from ${Number(this.min || 0)} to ${Number(this.max || 100)} in steps of ${Number(this.step) || 1}`,
    }[this.type];
  }
  this.focus({ preventScroll: true });
  // React shadows the element's own setter, and would take the change for its own.
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(this, value);
  this.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  this.dispatchEvent(new Event("change", { bubbles: true }));
  return "";
}
