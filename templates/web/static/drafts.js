// Keeps what was typed into a form, in this tab, until it is saved or discarded.
//
// A field's draft is kept with the version that it was typed over, which is in the hidden field that `data-was` names.
// The browser's own restoring would pair an old draft with a fresh version, and so hide a change made meanwhile.
const SENT = 'sent'
const CARRIED = 'carried'

const storageKey = form => `draft:${form.dataset.draft}`
const nameOf = control => control.id || control.name
const controlsOf = form => [...form.querySelectorAll('input:not([type=hidden]), select, textarea')]

export function isEdited(control) {
  if (control.disabled) return false
  if (control.type === 'checkbox') return control.checked !== control.defaultChecked
  if ('saved' in control.dataset) return control.value !== control.dataset.saved
  if (control.options) return [...control.options].some(option => option.defaultSelected && !option.selected)
  return 'edited' in control.dataset || control.value !== control.defaultValue
}

export function keep(form) {
  const edited = controlsOf(form).filter(isEdited)
  const draft = edited.map(control => [
    nameOf(control),
    { value: control.value, checked: control.checked, was: form.elements[control.dataset.was]?.value },
  ])
  if (draft.length) sessionStorage.setItem(storageKey(form), JSON.stringify(Object.fromEntries(draft)))
  else sessionStorage.removeItem(storageKey(form))
  const status = form.querySelector('[data-unsaved]')
  if (status) status.textContent = draft.length ? status.dataset.unsaved.replace('{count}', draft.length) : ''
}

// They join the form unseen, so they are counted, kept and sent with the rest, until they are unticked.
function addTicksOfOtherPages(form, draft) {
  for (const [id, { value, checked }] of Object.entries(draft)) {
    if (!checked || document.getElementById(id)) continue
    const box = Object.assign(document.createElement('input'), { type: 'checkbox', name: 'id', id, value })
    box.style.display = 'none'
    form.append(box)
    form.addEventListener('input', () => box.checked || box.remove())
  }
}

function restore(form) {
  const draft = JSON.parse(sessionStorage.getItem(storageKey(form)) ?? '{}')
  if ('spansPages' in form.dataset) addTicksOfOtherPages(form, draft)
  for (const control of controlsOf(form)) {
    const kept = draft[nameOf(control)]
    if (!kept) continue
    if (control.type === 'checkbox') control.checked = kept.checked
    else if (!control.options || [...control.options].some(option => option.value === kept.value)) control.value = kept.value
    if (control.dataset.was && control.value !== control.defaultValue) form.elements[control.dataset.was].value = kept.was
    form.closest('details')?.setAttribute('open', '')
  }
}

function take(name) {
  const value = sessionStorage.getItem(name)
  sessionStorage.removeItem(name)
  return value
}

// Drop the draft that the last page saved, or follow a memory that it moved. Only a success is redirected.
function settle(forms) {
  const [sent, carried] = [take(SENT), take(CARRIED)]
  if (!performance.getEntriesByType('navigation')[0].redirectCount) return
  if (sent) sessionStorage.removeItem(sent)
  const draft = carried && forms.length && take(carried)
  if (draft) sessionStorage.setItem(storageKey(forms[0]), draft)
}

// The request is synchronous because a submission can only be held back while its event lasts.
function isServed() {
  const request = new XMLHttpRequest()
  request.open('HEAD', import.meta.url, false)
  try {
    request.send()
  } catch {
    return false
  }
  return request.status === 200
}

// A new server has a new address, where this tab's drafts are out of reach. So the tab stays as it is.
function holdBackIfStopped(event) {
  if (isServed()) return
  event.preventDefault()
  event.stopPropagation()
  const main = document.querySelector('main')
  const alert = Object.assign(document.createElement('p'), { className: 'notice bad', role: 'alert', textContent: main.dataset.stopped })
  main.querySelector(':scope > [role=alert]')?.remove()
  main.prepend(alert)
  alert.scrollIntoView({ block: 'center' })
}

export function keepDrafts() {
  addEventListener('submit', holdBackIfStopped, { capture: true })
  const forms = [...document.querySelectorAll('form[data-draft]')]
  settle(forms)
  for (const form of forms) {
    if (!('refused' in form.dataset)) restore(form)
    form.addEventListener('input', () => keep(form))
    form.querySelector('[data-discard]')?.addEventListener('click', event => {
      event.preventDefault()
      sessionStorage.removeItem(storageKey(form))
      location.replace(event.target.href)
    })
    if (!('outlasts' in form.dataset)) form.addEventListener('submit', () => sessionStorage.setItem(SENT, storageKey(form)))
    document.querySelector('form[data-carries-draft]')?.addEventListener('submit', () => sessionStorage.setItem(CARRIED, storageKey(form)))
  }
}
