package githubsim

import "maps"

// Rename changes the name within the same owner.
func (h *Repo) Rename(name string) error {
	return h.edit(func() error {
		var was changes
		was.Repository.Name.From = h.repo.name
		if err := h.sim.nameRepo(h.repo, h.repo.owner.Login+"/"+name); err != nil {
			return err
		}
		h.sim.emit(h.repo, "repository", h.actor, event{Action: "renamed", Changes: &was})
		return nil
	})
}

// Transfer moves the repository to another owner. The App keeps it only if that owner has an installation.
func (h *Repo) Transfer(owner string) error {
	return h.act(func() error {
		was := changes{Owner: &from[map[string]User]{map[string]User{"user": h.repo.owner}}}
		if err := h.sim.nameRepo(h.repo, owner+"/"+h.repo.name); err != nil {
			return err
		}
		h.sim.removeFromInstallation(h.repo, h.actor)
		if in, _ := h.sim.installationOn(owner); in != nil {
			h.sim.install(h.repo, in.id, h.actor)
		}
		h.sim.emit(h.repo, "repository", h.actor, event{Action: "transferred", Changes: &was})
		return nil
	})
}

// Archive makes the repository read-only.
func (h *Repo) Archive() error { return h.setArchived(true, "archived") }

// Unarchive undoes Archive.
func (h *Repo) Unarchive() error { return h.setArchived(false, "unarchived") }

func (h *Repo) setArchived(archived bool, action string) error {
	return h.act(func() error {
		h.repo.archived, h.repo.updated = archived, h.sim.stamp()
		h.sim.emit(h.repo, "repository", h.actor, event{Action: action})
		return nil
	})
}

// Publicize makes the repository public.
func (h *Repo) Publicize() error {
	return h.act(func() error {
		h.repo.public, h.repo.updated = true, h.sim.stamp()
		h.sim.emit(h.repo, "repository", h.actor, event{Action: "publicized"})
		return nil
	})
}

// Delete removes the repository.
func (h *Repo) Delete() error {
	return h.act(func() error { h.sim.deleteRepo(h.repo, h.actor); return nil })
}

func (s *Sim) deleteRepo(r *repo, actor string) {
	s.emit(r, "repository", actor, event{Action: "deleted"})
	s.removeFromInstallation(r, actor)
	r.deleted = true
	delete(s.repos, r.id)
	maps.DeleteFunc(s.names, func(_ string, named *repo) bool { return named == r })
}
