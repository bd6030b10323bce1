// Two gaps in the theme's accessibility.
addEventListener("load", () => {
  // A table that scrolls sideways must be reachable by keyboard.
  for (const box of document.querySelectorAll(".pst-scrollable-table-container")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  }
  for (const entry of document.querySelectorAll(".citation")) entry.role = "listitem";
});
