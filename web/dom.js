// Builds and updates elements. Strings only ever become text nodes, never markup.

/** @typedef {Node|string|false|null|undefined|Child[]} Child */

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/**
 * @param {string} tag
 * @param {Object<string, string|number|undefined>} attributes
 * @param {...Child} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @type {typeof html} */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function patchChildren(parent, wanted) {
  const present = [...parent.childNodes];
  wanted.forEach((node, i) => (present[i] ? patch(present[i], node) : parent.append(node)));
  present.slice(wanted.length).forEach((node) => node.remove());
}

function patch(node, wanted) {
  if (node.isEqualNode(wanted)) return;
  if (node.nodeName !== wanted.nodeName || !(node instanceof Element)) {
    node.replaceWith(wanted);
    return;
  }
  for (const name of node.getAttributeNames())
    if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  patchChildren(node, [...wanted.childNodes]);
}

/**
 * Changes only what differs, so that focus, selection and scrolling outlive an update.
 * @param {string} id
 * @param {...Child} children
 */
export function render(id, ...children) {
  const focused = document.activeElement;
  const target = focused?.getAttribute("href");
  const parent = document.getElementById(id);
  const within = parent.contains(focused);

  patchChildren(parent, [...html("div", {}, children).childNodes]);
  // A list may have shifted under the focused link.
  if (within && target && document.activeElement.getAttribute("href") !== target)
    parent.querySelector(`[href="${CSS.escape(target)}"]`)?.focus({ preventScroll: true });
}
